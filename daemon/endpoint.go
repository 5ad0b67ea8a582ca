package daemon

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
)

// An Endpoint says where and how a daemon listens.
type Endpoint struct {
	// Listen is a host and a port.
	Listen string
	// CertFile and KeyFile turn TLS on.
	CertFile, KeyFile string
	// BehindProxy says that something else provides TLS.
	BehindProxy bool
}

func (e Endpoint) scheme() string {
	if e.CertFile != "" {
		return "https"
	}
	return "http"
}

func (e Endpoint) listen() (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", e.Listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q (%w); write it like 127.0.0.1:8080", e.Listen, err)
	}
	secure, err := e.tlsConfig()
	if err != nil {
		return nil, err
	}
	if secure == nil && !e.BehindProxy && !address.IP.IsLoopback() {
		return nil, fmt.Errorf("%s is beyond loopback, where tokens would travel in the clear; "+
			"give --tls-cert and --tls-key, or --behind-proxy if a proxy provides TLS", e.Listen)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address or port", err)
	}
	if secure == nil {
		return lingeringListener{listener}, nil
	}
	return tls.NewListener(lingeringListener{listener}, secure), nil
}

func (e Endpoint) tlsConfig() (*tls.Config, error) {
	if e.CertFile == "" && e.KeyFile == "" {
		return nil, nil
	}
	if e.CertFile == "" || e.KeyFile == "" {
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	certificate, err := tls.LoadX509KeyPair(e.CertFile, e.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("the TLS certificate and key cannot be used: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}, nil
}
