version: 9.1.0
