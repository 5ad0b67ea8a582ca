package tests

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"opera/daemon/api"
	"opera/executor/sshtest"
)

// A balanced is examples/balanced, in the folder "service" of a workspace, with its hosts.
type balanced struct {
	*server
	hosts *sshtest.Server
	// app is the port of the instances, and web that of the balancer at its address.
	url, address, app, web string
	// name holds the flags that name the deployment, if a daemon has it.
	name []string
}

func loopback(numbers ...int) (addresses []string) {
	for _, number := range numbers {
		addresses = append(addresses, fmt.Sprintf("127.0.0.%d", number))
	}
	return addresses
}

// newBalanced puts the balancer at the first of some loopback addresses.
func newBalanced(t *testing.T, numbers ...int) *balanced {
	addresses := loopback(numbers...)
	b := &balanced{hosts: sshtest.Start(t, addresses...), server: newServer(t), web: freePort(t, addresses[0]), app: freePort(t, addresses[1])}
	b.address, b.url = addresses[0], "http://"+addresses[0]+":"+b.web+"/"
	b.env = append(b.env, b.hosts.Environ()...)
	b.env = slices.DeleteFunc(b.env, func(entry string) bool { return strings.HasPrefix(entry, "OPERA_INPUT_") })
	check(t, os.RemoveAll(b.path("service")))
	check(t, os.CopyFS(b.path("service"), os.DirFS("../examples/balanced")))
	// HAProxy must not hide an instance that is stopped while it is a member.
	b.edit("service/balancer/add.sh", " check", " weight 1")
	b.edit("service/service.yaml", "default: 127.0.0.2", "default: "+addresses[0])
	b.edit("service/service.yaml", "default: 8080", "default: "+b.web)
	b.edit("service/service.yaml", "default: 8081", "default: "+b.app)
	return b
}

func machines(numbers ...int) string {
	return "--input=addresses=[" + strings.Join(loopback(numbers...), ", ") + "]"
}

// greetings returns the answers of the instances on some machines.
func (b *balanced) greetings(greeting string, numbers ...int) (answers []string) {
	for _, address := range loopback(numbers...) {
		answers = append(answers, greeting+" from "+address+":"+b.app)
	}
	return answers
}

// visit asks 40 times a second for as long as during runs. It fails the test if a request fails.
func (b *balanced) visit(what string, during func()) (total int) {
	b.t.Helper()
	var mu sync.Mutex
	var requests sync.WaitGroup
	var failures []string
	done := make(chan struct{})
	ask := func() {
		_, err := b.ask()
		mu.Lock()
		defer mu.Unlock()
		if total++; err != nil {
			failures = append(failures, time.Now().Format("15:04:05.000 ")+err.Error())
		}
	}
	requests.Go(func() {
		for ticks := time.Tick(25 * time.Millisecond); ; requests.Go(ask) {
			select {
			case <-done:
				return
			case <-ticks:
			}
		}
	})
	func() {
		defer requests.Wait()
		defer close(done)
		during()
	}()
	if failures != nil {
		b.t.Fatalf("%s: %d of %d requests failed, first at %s", what, len(failures), total, failures[0])
	}
	return total
}

func (b *balanced) ask() (string, error) {
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(b.url)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return strings.TrimSpace(string(body)), errors.Join(err, response.Body.Close())
}

// release makes a change that no request may fail through, and after which just the wanted instances answer.
func (b *balanced) release(what string, change func(), want []string) {
	b.t.Helper()
	began := time.Now()
	total := b.visit(what, change)
	b.t.Logf("%s: 0 of %d requests failed in %.1f s", what, total, time.Since(began).Seconds())
	answers := make([]string, 2*len(want)+2)
	var requests sync.WaitGroup
	for i := range answers {
		requests.Go(func() { answers[i], _ = b.ask() })
	}
	requests.Wait()
	wantEqual(b.t, "answers after "+what, slices.Compact(slices.Sorted(slices.Values(answers))), want)
	wantEqual(b.t, "instances that run after "+what, len(b.instances()), len(want))
}

// instances returns the IDs of the application's processes.
func (b *balanced) instances() []string {
	return strings.Fields(b.shell("pgrep -f 'python3 " + b.hosts.Home + "/[b]alanced' || true"))
}

// await waits for something that may take a whole rollout.
func (b *balanced) await(what string, done func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// update returns a change that runs opera update.
func (b *balanced) update(args ...string) func() {
	return func() { b.run(slices.Concat([]string{"update", "--wait"}, b.name, args)...) }
}

func (b *balanced) undeploy() {
	b.t.Helper()
	b.run(append([]string{"plan", "--detailed-exitcode"}, b.name...)...)
	b.run(append([]string{"undeploy"}, b.name...)...)
	wantEqual(b.t, "instances left", len(b.instances()), 0)
	wantEqual(b.t, "the balancer is left", listening(b.address, b.web), false)
	wantEqual(b.t, "files left", listTree(b.t, b.hosts.Home), nil)
}

func TestTheBalancedExampleFailsNoRequest(t *testing.T) {
	t.Parallel()
	b := newBalanced(t, 20, 21, 22, 23, 24, 25)
	b.start()
	b.connect()
	b.name = []string{"--name", "shop"}
	t.Cleanup(func() { b.try("undeploy", "--wait", "--name", "shop") })
	b.commit()
	b.run("deploy", "--name", "shop", "git+"+b.path("service")+"#main:service.yaml", machines(21, 22, 23))
	wantContains(t, b.run("outputs", "--name", "shop").stdout, b.url)

	b.edit("service/files/server.py", "']} from", "']}! from")
	b.commit()
	b.release("a new version", b.update(), b.greetings("Hello!", 21, 22, 23))
	b.release("new settings of the balancer", b.update("--input=patience=40"), b.greetings("Hello!", 21, 22, 23))

	b.edit("service/files/server.py", "send_response(200)", "send_response(500)")
	b.commit()
	b.release("a bad version", func() {
		wantContains(t, b.exits(1, "update", "--name", "shop").text(), "status 500", "is back")
	}, b.greetings("Hello!", 21, 22, 23))
	b.edit("service/files/server.py", "send_response(500)", "send_response(200)")
	b.commit()

	b.app = freePort(t, "127.0.0.21")
	b.release("a replacement", b.update("--replace=app", "--input=app_port="+b.app), b.greetings("Hello!", 21, 22, 23))

	b.release("scaling out", b.update(machines(21, 22, 23, 24, 25)), b.greetings("Hello!", 21, 22, 23, 24, 25))
	b.release("scaling in", b.update(machines(21, 22), "--allow-delete"), b.greetings("Hello!", 21, 22))

	b.run("schedule", "add", "--name", "shop", "--every", "1s")
	b.release("a scheduled redeploy", func() {
		b.edit("service/files/server.py", "']}! from", "']}? from")
		pushed := b.commit()
		b.await("the commit is applied", func() bool {
			d := decoded[api.Deployment](t, b.call(http.StatusOK, b.admin, "GET "+shop, ""))
			return d.LastApplied != nil && d.LastApplied.Revision == pushed
		})
	}, b.greetings("Hello?", 21, 22))
	b.run("schedule", "remove", "--name", "shop")

	before := b.instances()
	b.release("removing the first key", b.update(machines(22), "--allow-delete"), b.greetings("Hello?", 22))
	wantEqual(t, "the other instance runs on", slices.Contains(before, b.instances()[0]), true)

	b.release("moving to another machine", b.update(machines(23), "--allow-delete"), b.greetings("Hello?", 23))
	b.undeploy()
}

func TestABalancedRolloutWaitsAtItsCanaryAndResumes(t *testing.T) {
	t.Parallel()
	b := newBalanced(t, 30, 31, 32)
	b.run("deploy", "service", machines(31, 32))

	b.edit("service/files/server.py", "']} from", "']}! from")
	mixed := append(b.greetings("Hello", 32), b.greetings("Hello!", 31)...)
	b.release("a canary", b.update("--input=canary=1"), mixed)
	wantContains(t, b.run("status").text(), "canar", "opera promote")
	b.release("its promotion", func() { b.run("promote") }, b.greetings("Hello!", 31, 32))

	b.release("a replacement that finds its port taken", func() {
		wantContains(t, b.exits(1, "update", "--replace=app").text(), "Address already in use", "is back")
	}, b.greetings("Hello!", 31, 32))

	old := b.app
	b.app = freePort(t, "127.0.0.31")
	b.release("a killed replacement", func() {
		update, wait := b.background("update", "--input=canary=0", "--replace=app", "--input=app_port="+b.app)
		b.await("the first new instance listens", func() bool { return listening("127.0.0.31", b.app) })
		check(t, update.Process.Kill())
		wait()
		wantEqual(t, "the second old instance listens", listening("127.0.0.32", old), true)
		b.await("the state is free", func() bool { return b.try("update", "--allow-delete").code != 3 })
	}, b.greetings("Hello!", 31, 32))
	b.undeploy()
}
