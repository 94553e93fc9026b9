package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/heddle-rm/heddle/api/hadoop"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/rpc"
)

// HadoopConfDir is the directory, in the data directory, that Hadoop's clients take as HADOOP_CONF_DIR.
const HadoopConfDir = "hadoop-conf"

// hadoopListeners is those of Hadoop RPC. A cluster of several hosts has none.
type hadoopListeners struct{ clients, admins, masters net.Listener }

func (s *Server) listenForHadoop(limits auth.Limits) error {
	own := s.settings.RM
	listen := func(listener *net.Listener, port uint16, key string) (err error) {
		if *listener, err = auth.Listen(netip.AddrPortFrom(own.Bind, port), nil, limits); err != nil {
			return fmt.Errorf("%w (see %s)", err, key)
		}
		return nil
	}
	l := &s.hadoop
	if err := errors.Join(listen(&l.clients, own.ClientPort, "rm.client-port"), listen(&l.admins, own.AdminPort, "rm.admin-port"), listen(&l.masters, own.MasterPort, "rm.master-port")); err != nil {
		return err
	}
	dir := filepath.Join(s.settings.DataDir, HadoopConfDir)
	return errors.Join(os.MkdirAll(dir, 0o755), writeSite(dir, "core-site.xml", [][2]string{{"fs.defaultFS", "file:///"}}), writeSite(dir, "yarn-site.xml", [][2]string{
		{"yarn.resourcemanager.address", l.clients.Addr().String()},
		{"yarn.resourcemanager.admin.address", l.admins.Addr().String()},
		{"yarn.resourcemanager.scheduler.address", l.masters.Addr().String()},
		{"yarn.resourcemanager.webapp.address", s.web.Addr().String()},
		{"yarn.resourcemanager.connect.retry-interval.ms", "1000"},
	}))
}

// writeSite leaves a file that is right as it is, so that a restart needs no room on the disk.
func writeSite(dir, name string, properties [][2]string) error {
	var text strings.Builder
	text.WriteString("<!-- The ResourceManager writes this file at each start. Copy it to change it. -->\n<configuration>\n")
	for _, property := range properties {
		fmt.Fprintf(&text, "  <property><name>%s</name><value>%s</value></property>\n", property[0], property[1])
	}
	text.WriteString("</configuration>\n")
	if old, _ := os.ReadFile(filepath.Join(dir, name)); string(old) == text.String() {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, name), []byte(text.String()), 0o644)
}

func (s *Server) serveHadoop(ctx context.Context, group *errgroup.Group) {
	if s.hadoop.clients == nil {
		return
	}
	clients := rpc.ForClients(s.Manager, s.identifyHadoop)
	group.Go(func() error { return clients.Serve(ctx, s.hadoop.clients) })
	group.Go(func() error { return clients.Serve(ctx, s.hadoop.admins) })
	group.Go(func() error { return rpc.ForMasters(s.Manager).Serve(ctx, s.hadoop.masters) })
}

// identifyHadoop goes by the socket's owner. The name that a client claims counts only from an admin.
func (s *Server) identifyHadoop(peer hadoop.Peer) (caller auth.Caller, err error) {
	caller = peer.Address.(*auth.Peer).Caller()
	if caller.From = peer.Address.String(); s.options.AdminsOnly {
		err = caller.Require(auth.Administer, "use this development cluster")
	}
	if err == nil {
		caller, err = caller.ActAs(peer.Claimed)
	}
	if err != nil {
		s.trail.Record(caller, "connect", "Hadoop RPC", err)
	}
	return caller.WithGroups(s.settings.Groups), err
}
