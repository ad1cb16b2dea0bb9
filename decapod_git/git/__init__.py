"""The only code that starts git or imports dulwich."""
