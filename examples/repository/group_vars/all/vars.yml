shop_folder: "{{ ansible_facts.env.HOME }}/opera-shop/{{ inventory_hostname }}"
db_password: "{{ vault_db_password }}"
db_port: 5432
