db_connections: 20
