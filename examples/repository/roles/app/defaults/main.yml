app_port: 8080
app_greeting: Hello
app_version: "1.0"
