"""Statistics on audits and surveys. Values go in and values come out, with no HTML."""
