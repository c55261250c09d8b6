"""Pictures of a mask, drawn without a graphics card."""
