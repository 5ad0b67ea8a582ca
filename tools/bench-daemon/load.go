package main

import (
	"archive/zip"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"opera/daemon/api"
	"opera/workflow"
)

const (
	// writers is the daemon's default limit of runs at once.
	writers   = 4
	readPause = 10 * time.Millisecond
)

//go:embed service
var service embed.FS

func packService(dir string, w io.Writer) error {
	files, err := fs.Sub(service, dir)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}

func name(i int) string { return fmt.Sprintf("d%04d", i) }

// forEach calls do for the numbers from first up to end, a few at a time.
func forEach(first, end int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(writers)
	for i := first; i < end; i++ {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func (d *daemon) run(ctx context.Context, name string, request workflow.Request) error {
	workflow.Part[workflow.Source](request).Path = "service"
	report, err := d.client.Deployment(name, packService).Run(ctx, request, workflow.Controls{})
	if err == nil && len(report.Operations) == 0 {
		err = fmt.Errorf("%s ran no playbook: %s", name, report.Summary)
	}
	return err
}

// populate deploys once, and imports copies of that state.
func (d *daemon) populate(ctx context.Context, deployments int) error {
	if err := d.run(ctx, name(0), &workflow.DeployRequest{}); err != nil {
		return err
	}
	var export bytes.Buffer
	if err := d.client.Deployment(name(0), nil).Export(ctx, &export); err != nil {
		return err
	}
	err := forEach(1, deployments, func(i int) error {
		return d.client.Deployment(name(i), nil).Import(ctx, bytes.NewReader(export.Bytes()))
	})
	if err != nil {
		return err
	}
	return forEach(0, deployments, func(i int) error {
		_, err := d.client.Schedules().Add(ctx, name(i), api.ScheduleRequest{Every: "24h"})
		return err
	})
}

type load struct {
	reads       []time.Duration
	early, late usage
}

func (l load) percentile(p int) float64 { return l.reads[len(l.reads)*p/100].Seconds() * 1000 }

// load updates deployments in turn, while it reads others.
func (d *daemon) load(ctx context.Context, deployments, runs int) (l load, err error) {
	if l.early, err = d.phase(ctx, &l, deployments, 0, runs/10); err == nil {
		l.late, err = d.phase(ctx, &l, deployments, runs/10, runs)
	}
	slices.Sort(l.reads)
	return l, err
}

// phase does the runs from first up to end, and returns the usage at rest after them.
func (d *daemon) phase(ctx context.Context, l *load, deployments, first, end int) (usage, error) {
	reading, stopReading := context.WithCancel(ctx)
	var reader errgroup.Group
	reader.Go(func() error { return d.read(reading, l, deployments) })
	err := forEach(first, end, func(i int) error {
		inputs := workflow.Inputs{Values: map[string]string{"round": strconv.Itoa(i + 1)}}
		return d.run(ctx, name(i%deployments), &workflow.UpdateRequest{Desired: workflow.Desired{Inputs: inputs}, Caller: workflow.Caller{Wait: true}})
	})
	stopReading()
	if err := errors.Join(err, reader.Wait()); err != nil {
		return usage{}, err
	}
	http.DefaultClient.CloseIdleConnections()
	time.Sleep(time.Second)
	return d.usage()
}

func (d *daemon) read(ctx context.Context, l *load, deployments int) error {
	for i := 0; ctx.Err() == nil; i++ {
		one := "/deployments/" + name(i%deployments)
		for _, path := range []string{one, one + "/status", one + "/outputs", one + "/runs", one + "/schedules", "/deployments?limit=20&after=" + name(i%deployments)} {
			start := time.Now()
			if _, err := d.get(api.Prefix + path); err != nil {
				return err
			}
			l.reads = append(l.reads, time.Since(start))
			time.Sleep(readPause)
		}
	}
	return nil
}
