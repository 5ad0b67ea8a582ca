# The environment, one variable a line, as the task's variable_style asks. As for a
# script's inputs, what is not a string is written as JSON.
variable_lines: |-
  {% for key, value in program_environment.items() %}
  {% set text = value if value is string else '' if value is none else value | to_json(separators=(',', ':'), ensure_ascii=false) %}
  {{ {'shell': 'export ' ~ (key ~ '=' ~ text) | quote, 'unit': key ~ '=' ~ text | quote, 'plain': key ~ '=' ~ text}[variable_style | default('shell')] }}
  {% endfor %}
# With jinja2_native, a template that writes nothing gives none.
environment_lines: "{{ variable_lines | default('', true) | string }}"
# What runs a command in the node's folder and environment, when the command follows it.
shell_prelude: "cd {{ program_directory | default('~') | regex_replace('^~(/|$)', './') | quote }} || exit\n{{ environment_lines }}"
