package ansible

import (
	"context"
	"fmt"
	"time"

	"opera/executor"
)

const selfCheckLimit = 30 * time.Second

// selfCheck runs python/self_check.yaml on the warm path, once for each version.
// The warm Ansible remembers a pass from command to command.
func (i *invocation) selfCheck(setup *setup, version string) error {
	r := i.runner
	r.checking.Lock()
	defer r.checking.Unlock()
	if verdict, isKnown := r.verdicts[version]; isKnown {
		return verdict
	}
	folder, err := r.watchdog.Folder("check-")
	if err != nil {
		return err
	}
	defer r.watchdog.Discard(folder)
	ctx, cancel := context.WithTimeout(i.ctx, selfCheckLimit)
	defer cancel()
	check := &invocation{runner: r, folder: setup.python, route: i.route, watch: func(executor.Line) {}, isSelfCheck: true, config: i.config}
	op := executor.Operation{Primary: "self_check.yaml", Inputs: executor.Values{"ansible_remote_tmp": folder}}
	failure := check.run(ctx, i.args[0], op, executor.Host{Address: executor.LocalAddress}).Failure
	if i.ctx.Err() != nil {
		return i.ctx.Err()
	}
	if failure != nil {
		err = fmt.Errorf("ansible-core %s failed the warm path's self-check: %s", version, failure.Message)
	}
	r.verdicts[version] = err
	return err
}
