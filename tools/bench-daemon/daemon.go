package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"opera/daemon/auth"
	"opera/daemon/client"
)

// A daemon is a running `opera serve`.
type daemon struct {
	process    *exec.Cmd
	url, token string
	client     *client.Client
}

// startDaemon returns once the daemon has answered a request.
func startDaemon(binary, dir string) (*daemon, error) {
	d := &daemon{process: exec.Command(binary, "serve", "--listen", "127.0.0.1:0", "--data", dir, "-p", dir, "--log-level", "info")}
	log, err := d.process.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := d.process.Start(); err != nil {
		return nil, err
	}
	if err := d.connect(log, dir); err != nil {
		return nil, errors.Join(err, d.stop())
	}
	return d, nil
}

func (d *daemon) connect(log io.Reader, dir string) error {
	var line struct{ URL string }
	for lines := json.NewDecoder(log); line.URL == ""; {
		if err := lines.Decode(&line); err != nil {
			return fmt.Errorf("the daemon did not start: %w", err)
		}
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // It ends with the daemon.
	token, err := os.ReadFile(filepath.Join(dir, auth.AdminFile))
	if err != nil {
		return err
	}
	d.url, d.token = line.URL, strings.TrimSpace(string(token))
	if d.client, err = client.New(d.url, d.token); err != nil {
		return err
	}
	_, err = d.get("/healthz")
	return err
}

func (d *daemon) stop() error {
	return errors.Join(d.process.Process.Signal(syscall.SIGTERM), d.process.Wait())
}

func (d *daemon) get(path string) (string, error) {
	request, err := http.NewRequest(http.MethodGet, d.url+path, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+d.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", path, body)
	}
	return string(body), err
}

// usage is the daemon's own, without Ansible's processes. memory is resident, in MB.
type usage struct{ memory, goroutines, files float64 }

func (d *daemon) usage() (u usage, err error) {
	metrics, metricsErr := d.get("/metrics")
	status, statusErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.process.Process.Pid))
	err = errors.Join(metricsErr, statusErr)
	for name, value := range map[string]*float64{"VmRSS:": &u.memory, "go_goroutines": &u.goroutines, "process_open_fds": &u.files} {
		_, rest, _ := strings.Cut(metrics+string(status), "\n"+name)
		_, scanErr := fmt.Sscan(rest, value)
		err = errors.Join(err, scanErr)
	}
	u.memory /= 1000
	return u, err
}
