"""bilink.studies"""
