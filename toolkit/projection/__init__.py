"""bilink.projection"""
