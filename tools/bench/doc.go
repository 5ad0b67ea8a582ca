// Package bench times opera beside xOpera and Mitogen, or beside plain Ansible,
// and prints the table in docs/performance.md. Run it with `make bench`.
//
// The tools take turns on fresh copies of each workload. A time counts only if
// the results are right, and the table shows the median of the rounds.
// In each round opera runs first with an empty cache, and then with what that run left.
package bench
