package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"opera/executor/temporal"
	"opera/internal/diag"
)

const (
	usualGrace = "30s"
	// shortestGrace lets a worker miss a heartbeat.
	shortestGrace = 10 * time.Second
	longestGrace  = 10 * time.Minute
)

// temporalFlags say how to reach Temporal. Each has a variable to fall back on.
type temporalFlags struct {
	address, namespace        string
	tls                       bool
	caFile, certFile, keyFile string
	grace                     string
}

func (f *temporalFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.address, "temporal", "", "run operations on workers, through the Temporal server at `ADDRESS` (host:port)")
	flags.StringVar(&f.namespace, "temporal-namespace", "", "use this `NAMESPACE` of that server (default \"default\")")
	flags.BoolVar(&f.tls, "temporal-tls", false, "connect to it with TLS, as the next three also do")
	flags.StringVar(&f.caFile, "temporal-ca", "", "trust the authorities in this PEM `FILE` instead of the system's")
	flags.StringVar(&f.certFile, "temporal-cert", "", "show it the client certificate in this PEM `FILE`")
	flags.StringVar(&f.keyFile, "temporal-key", "", "the PEM `FILE` with that certificate's key")
	flags.StringVar(&f.grace, "temporal-grace", "", "interrupt an operation whose worker is out of touch for this `DURATION` (default "+usualGrace+")")
}

// connection is nil if no server is named.
func (f *temporalFlags) connection(log *zap.Logger) (*temporal.Connection, error) {
	address := cmp.Or(f.address, os.Getenv("OPERA_TEMPORAL"))
	if address == "" {
		if *f != (temporalFlags{}) {
			return nil, usageErrorf("name the Temporal server too, with --temporal or OPERA_TEMPORAL")
		}
		return nil, nil
	}
	if _, port, err := net.SplitHostPort(address); err != nil || port == "" || strings.Contains(address, "/") {
		return nil, usageErrorf("the Temporal server's address is %q, and must be host:port, such as localhost:7233", address)
	}
	key, err := workerKey()
	if err != nil {
		return nil, err
	}
	config, err := f.tlsConfig()
	if err != nil {
		return nil, err
	}
	namespace := cmp.Or(f.namespace, os.Getenv("OPERA_TEMPORAL_NAMESPACE"))
	return &temporal.Connection{Address: address, Namespace: namespace, TLS: config, Key: key, Log: log}, nil
}

func workerKey() (temporal.Key, error) {
	const remedy = "Make one with `openssl rand -hex 32`, and give the same to the coordinator and its workers."
	text := os.Getenv("OPERA_WORKER_KEY")
	key, err := temporal.ParseKey(text)
	switch {
	case text == "":
		return key, diag.Errorf(diag.Refused, "OPERA_WORKER_KEY is not set, and workers need that key").Advise(remedy)
	case err != nil:
		return key, diag.Errorf(diag.Refused, "OPERA_WORKER_KEY holds no key: %v", err).Advise(remedy)
	}
	return key, nil
}

// connect returns the coordinator's end of a connection.
func (f *temporalFlags) connect(connection temporal.Connection) (*temporal.Executor, error) {
	text := cmp.Or(f.grace, os.Getenv("OPERA_TEMPORAL_GRACE"), usualGrace)
	grace, err := time.ParseDuration(text)
	if err != nil || grace < shortestGrace || grace > longestGrace {
		return nil, usageErrorf("--temporal-grace is %q, and must be a time from %s to %s", text, shortestGrace, longestGrace)
	}
	return temporal.Connect(connection, grace)
}

// tlsConfig is nil for a plain connection.
func (f *temporalFlags) tlsConfig() (*tls.Config, error) {
	caFile := cmp.Or(f.caFile, os.Getenv("OPERA_TEMPORAL_CA"))
	certFile := cmp.Or(f.certFile, os.Getenv("OPERA_TEMPORAL_CERT"))
	keyFile := cmp.Or(f.keyFile, os.Getenv("OPERA_TEMPORAL_KEY"))
	wanted, err := strconv.ParseBool(cmp.Or(os.Getenv("OPERA_TEMPORAL_TLS"), "0"))
	if err != nil {
		return nil, usageErrorf("OPERA_TEMPORAL_TLS must be 1 or 0")
	}
	if !f.tls && !wanted && caFile+certFile+keyFile == "" {
		return nil, nil
	}
	config := &tls.Config{}
	if caFile != "" {
		authorities, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("--temporal-ca cannot be read: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--temporal-ca names %s, which holds no PEM certificate", caFile)
		}
	}
	if (certFile == "") != (keyFile == "") {
		return nil, usageErrorf("--temporal-cert and --temporal-key go together; give both")
	}
	if certFile != "" {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("--temporal-cert and --temporal-key must name a PEM certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
