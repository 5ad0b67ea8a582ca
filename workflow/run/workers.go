package run

import (
	"maps"
	"slices"

	"opera/executor"
	"opera/workflow/record"
)

// An operation with no host acts on its worker's machine, and may leave files there
// for the next. So the first of a queue settles the machine for all that follow.

// unsettled is the lock of the operation that is to settle a queue's machine.
func unsettled(queue string) lock { return lock{host: "the machine of the queue " + queue} }

func (l *loop) settles(host executor.Host, purpose record.Purpose) bool {
	return host.Address == executor.LocalAddress && purpose != record.Checking && l.Place() != "" && l.Records.Deployment.Machines[host.Queue] == ""
}

// settle records the machine that an operation has begun on, and lets the others start.
func (l *loop) settle(launched *launch, machine string) {
	host, deployment := launched.operation.Host, &l.Records.Deployment
	if !l.settles(host, launched.attempt.Purpose) {
		return
	}
	machines := map[string]string{host.Queue: machine}
	maps.Copy(machines, deployment.Machines)
	deployment.Machines = machines
	held := unsettled(host.Queue)
	launched.locks = slices.DeleteFunc(launched.locks, func(other lock) bool { return other == held })
	l.queue.abolish(held)
}

// handOut records what a later command must know of an operation that goes to a worker.
func (l *loop) handOut(launched *launch) {
	deployment, operation := &l.Records.Deployment, &launched.operation
	if l.Place() == "" {
		return
	}
	if operation.Host.Address == executor.LocalAddress {
		operation.Machine = deployment.Machines[operation.Host.Queue]
	}
	if launched.attempt.Purpose == record.Checking {
		deployment.Checks = append(slices.Clip(deployment.Checks), operation.ID)
	} else {
		deployment.Workers = l.Place()
	}
}

// takeBack notes that a check is no longer on a worker.
func (l *loop) takeBack(launched *launch) {
	if failure, checks := launched.result.Failure, &l.Records.Deployment.Checks; failure == nil || !failure.Unsettled {
		*checks = slices.DeleteFunc(slices.Clone(*checks), func(attempt string) bool { return attempt == launched.operation.ID })
	}
}
