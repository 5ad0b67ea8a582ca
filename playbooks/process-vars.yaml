find_program: python3 -c {{ lookup('ansible.builtin.file', 'process-control.py') | quote }} status {{ own_id | quote }}
explain_program: echo "Its log ends with:"; tail -n 5 ~/.{{ own_id }}/log
