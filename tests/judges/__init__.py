"""Programs that judge a module by running it on a Vulkan device."""
