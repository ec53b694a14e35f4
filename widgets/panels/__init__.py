"""Explorers and labs, composed of controls, views and charts."""
