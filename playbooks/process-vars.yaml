find_program: python3 -c {{ lookup('ansible.builtin.file', 'process-control.py') | quote }} status {{ own_id | quote }}
explain_program: |
  [ -s ~/.{{ own_id }}/log ] || { echo "It printed nothing."; exit; }
  echo "Its log ends with:"
  tail -n 5 ~/.{{ own_id }}/log
