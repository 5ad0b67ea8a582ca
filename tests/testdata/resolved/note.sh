echo "$what $password" | tee -a "$log"
