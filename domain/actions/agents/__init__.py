"""The actions that set agents up and talk to them."""
