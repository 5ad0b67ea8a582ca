engine: "{{ container_engine | quote }}"
list_ours: "{{ engine }} ps --quiet --filter label=opera.id={{ own_id }}"
find_program: |
  ours=$({{ list_ours }} --filter status=running)
  [ -n "$ours" ]
  echo running $({{ engine }} container inspect --format '{{ "{{.State.Pid}} {{.RestartCount}}" }}' "$ours")
explain_program: |
  ours=$({{ list_ours }} --all)
  [ -n "$ours" ] || { echo "The container is gone."; exit; }
  echo "It printed:"
  {{ engine }} logs --tail 5 "$ours"
