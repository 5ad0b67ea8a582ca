"""The part of opera that runs inside Ansible."""
