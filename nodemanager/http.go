package nodemanager

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/logfile"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/api/yarnweb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/nodemanager/files"
)

// replyBytes is the size at which a reply stops growing.
const replyBytes = 4 << 20

func (a *Agent) httpServer() *http.Server {
	router := yarnweb.NewRouter()
	a.routeYARN(router)
	router.Handle("/metrics", promhttp.HandlerFor(a.metrics.registry, promhttp.HandlerOpts{})).Methods(http.MethodGet)
	router.HandleFunc(nodepb.LogPath, func(w http.ResponseWriter, r *http.Request) {
		if err := a.serveLogs(w, r); err != nil {
			api.WriteError(w, err)
		}
	}).Methods(http.MethodPost)
	router.HandleFunc(api.SummonsPath, func(w http.ResponseWriter, r *http.Request) {
		if err := a.takeSummons(w, r); err != nil {
			api.WriteError(w, err)
		}
	}).Methods(http.MethodPost)
	auth.RouteProbes(router, a.ready)
	return auth.Guard{Identify: a.identifyCaller, Public: auth.IsProbe, Patience: limits.Patience, Refuse: yarnweb.Refuse}.Server(router)
}

// ready says why the node takes no work, if it takes none. Anyone may ask, so it gives no detail.
func (a *Agent) ready(context.Context) error {
	if *a.sickness.Load() != "" {
		return errors.New("the node is unhealthy")
	}
	return a.inSession(func(s *session) error {
		if !s.registered {
			return errNoSession
		}
		return nil
	})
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
	if request.List != nil {
		id := request.List.Value()
		reply.Files = files.ListLogFiles(a.layout.LogDir(id))
		for _, stream := range []api.Stream{api.Stdout, api.Stderr} {
			reply.Files = append(reply.Files, &nodepb.LogFile{Name: string(stream), Bytes: logfile.Length(a.layout.Log(id, stream))})
		}
	}
	if body, err = proto.Marshal(reply); err == nil {
		_, _ = w.Write(body) // it fails only when the caller has gone
	}
	return err
}

func (a *Agent) readLog(wanted *nodepb.LogRange) (*nodepb.LogData, error) {
	var piece logfile.Piece
	var err error
	switch id := wanted.Id.Value(); {
	case wanted.File != "":
		piece, err = files.ReadLogFile(a.layout.LogDir(id), wanted.File, wanted.Offset, nodepb.MaxLogPiece)
	case wanted.Stderr:
		piece, err = logfile.Read(a.layout.Log(id, api.Stderr), wanted.Offset, nodepb.MaxLogPiece)
	default:
		piece, err = logfile.Read(a.layout.Log(id, api.Stdout), wanted.Offset, nodepb.MaxLogPiece)
	}
	return &nodepb.LogData{Data: piece.Data, Offset: piece.Offset, More: piece.More}, err
}

// identifyCaller has the ResourceManager say whose a token is.
func (a *Agent) identifyCaller(r *http.Request) (auth.Caller, error) {
	header := r.Header.Get("Authorization")
	if auth.FromManager(r) {
		return auth.Caller{User: "the ResourceManager", Role: api.RoleAdmin}, nil
	} else if header == "" {
		return auth.Caller{}, api.Errorf(api.CodeUnauthenticated, "this node needs a token; an admin makes one with 'rmadmin token create --read-only'")
	}
	identity, err := a.rm.WhoIs(r.Context(), header)
	return auth.Caller{User: identity.User, Role: api.RoleReadOnly}, err
}
