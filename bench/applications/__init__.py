"""Programs written for Vulkan, and how to run and judge each on a driver."""
