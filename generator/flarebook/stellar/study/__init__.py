"""The stellar study: from settings to `StellarResults`."""
