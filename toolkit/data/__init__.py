"""bilink.data"""
