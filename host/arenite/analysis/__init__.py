"""What inspect, verify, bench and `boards --check` find out."""
