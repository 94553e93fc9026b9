package server

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"slices"

	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/rm/store"
)

// secure returns the listeners' TLS config, or nil for a cluster of one host.
func (s *Server) secure(setup store.Setup) (*tls.Config, error) {
	own := s.settings.RM
	switch {
	case setup.Secrets == nil && own.TLSCert+own.TLSKey != "":
		return nil, errors.New("rm.tls-cert is for a cluster of several hosts; run 'heddle init' on this data directory first")
	case setup.Secrets == nil:
		return nil, nil
	case s.options.AdminsOnly:
		return nil, errors.New("'heddle init' made this data directory, so it is for heddle-rm")
	}
	var err error
	if s.authority, err = auth.NewAuthority(setup.Secrets); err != nil {
		return nil, err
	}
	if s.certificates, err = auth.NewCertificates(s.authority, hostNames(own), own.TLSCert, own.TLSKey); err != nil {
		return nil, err
	}
	return s.certificates.ServerConfig(), nil
}

// hostNames lists all that a browser or curl may know this host by.
func hostNames(own conf.RM) []string {
	host, _ := os.Hostname()
	names := append([]string{host, "localhost", own.Bind.String()}, own.Hosts...)
	addresses, _ := net.InterfaceAddrs() // without them, rm.hosts still serves
	for _, address := range addresses {
		if network, isIP := address.(*net.IPNet); isIP {
			names = append(names, network.IP.String())
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
