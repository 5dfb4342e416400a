"""The bundled Iowa study."""
