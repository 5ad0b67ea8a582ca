// Package tests drives the built opera binary as a user would, against real
// Ansible and a real sshd on loopback.
//
// harness_test.go builds the binary once and gives each test a workspace: a
// working folder and a home folder of its own. Ansible is the one on PATH.
package tests
