"""bilink.models"""
