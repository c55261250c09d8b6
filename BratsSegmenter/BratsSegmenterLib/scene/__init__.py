"""Results as MRML nodes. Images and points enter and leave in world LPS, as the engine has them."""
