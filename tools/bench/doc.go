// Package bench times opera beside xOpera, or beside its own plain Ansible path,
// and prints the table in docs/performance.md. Run it with `make bench`.
//
// The tools take turns on fresh copies of each workload. A time counts only if
// the results are right, and the table shows the median of the rounds.
// opera uses the user's cache, which is empty only for the first run of a build.
package bench
