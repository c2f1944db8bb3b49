"""The local Label Studio, which callsift runs for a workspace when no team server is named."""
