package executor

// Values maps names to nil, bool, int64, float64, string, Jinja, []any or
// map[string]any. Its JSON form keeps those types apart.
type Values map[string]any

// Jinja is a string that Ansible may evaluate. A plain string never is.
type Jinja string
