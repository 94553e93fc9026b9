package nodemanager

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/gorilla/mux"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/logfile"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
)

// replyBytes is the size at which a reply stops growing.
const replyBytes = 4 << 20

var limits = auth.Limits{Connections: 4000, PerClient: 1000, Patience: time.Minute}

// listen returns the address at which the ResourceManager finds the listener.
func (a *Agent) listen() (address string, err error) {
	var config *tls.Config
	if a.rm.Secure() {
		config = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return a.tls, nil }}
	}
	shown := a.settings.Bind
	if !shown.IsValid() || shown.IsUnspecified() {
		if shown, err = a.ownAddress(); err != nil {
			return "", err
		}
	}
	if a.listener, err = auth.Listen(netip.AddrPortFrom(cmp.Or(a.settings.Bind, shown), a.settings.Port), config, limits); err != nil {
		return "", err
	}
	return net.JoinHostPort(shown.String(), a.port()), nil
}

func (a *Agent) url() string {
	if a.rm.Secure() {
		return "https://" + a.registration.Address
	}
	return "http://" + a.registration.Address
}

func (a *Agent) httpServer() *http.Server {
	router := mux.NewRouter()
	router.Handle("/metrics", promhttp.HandlerFor(a.metrics.registry, promhttp.HandlerOpts{})).Methods(http.MethodGet)
	router.HandleFunc(nodepb.LogPath, func(w http.ResponseWriter, r *http.Request) {
		if err := a.serveLogs(w, r); err != nil {
			api.WriteError(w, err)
		}
	}).Methods(http.MethodPost)
	return auth.Guard{Identify: a.identifyCaller, Patience: limits.Patience,
		Refuse: func(w http.ResponseWriter, _ *http.Request, err error) { api.WriteError(w, err) }}.Server(router)
}

// serveLogs answers only the ResourceManager, which decides who may read what.
func (a *Agent) serveLogs(w http.ResponseWriter, r *http.Request) error {
	if peer := auth.PeerOf(r); !auth.FromManager(r) && (peer == nil || !a.trust.Trusts(peer.UID)) {
		return api.Errorf(api.CodeForbidden, "logs are read through the ResourceManager, with heddle logs")
	}
	request, reply := &nodepb.LogRequest{}, &nodepb.LogReply{}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, api.MaxBodyBytes))
	if err := errors.Join(err, proto.Unmarshal(body, request)); err != nil {
		return api.Invalid("body", "%v", err)
	}
	for i, size := 0, 0; i < len(request.Ranges) && size < replyBytes; i++ {
		data, err := a.readLog(request.Ranges[i])
		if err != nil {
			return err
		}
		reply.Data, size = append(reply.Data, data), size+len(data.Data)
	}
	if body, err = proto.Marshal(reply); err == nil {
		_, _ = w.Write(body) // it fails only when the caller has gone
	}
	return err
}

func (a *Agent) readLog(wanted *nodepb.LogRange) (*nodepb.LogData, error) {
	stream := api.Stdout
	if wanted.Stderr {
		stream = api.Stderr
	}
	piece, err := logfile.Read(a.layout.Log(wanted.Id.Value(), stream), wanted.Offset, nodepb.MaxLogPiece)
	return &nodepb.LogData{Data: piece.Data, Offset: piece.Offset, More: piece.More}, err
}
