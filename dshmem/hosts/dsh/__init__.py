"""The dsh side: the installer, the server behind the plugin, and the plugin bundle."""
