package nodemanager

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"

	"github.com/gorilla/mux"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
)

// A reply stops growing at replyBytes, and takes at most rangeBytes of one file.
const (
	replyBytes = 4 << 20
	rangeBytes = 1 << 20
)

func (a *Agent) httpServer() *http.Server {
	router := mux.NewRouter()
	router.Handle("/metrics", promhttp.HandlerFor(a.metrics.registry, promhttp.HandlerOpts{})).Methods(http.MethodGet)
	router.HandleFunc(nodepb.LogPath, func(w http.ResponseWriter, r *http.Request) {
		if err := a.serveLogs(w, r); err != nil {
			api.WriteError(w, err)
		}
	}).Methods(http.MethodPost)
	return auth.Guard{Refuse: func(w http.ResponseWriter, _ *http.Request, err error) { api.WriteError(w, err) }}.Server(router)
}

// serveLogs answers only the ResourceManager's account, which decides who may read what.
func (a *Agent) serveLogs(w http.ResponseWriter, r *http.Request) error {
	if !a.trust.Trusts(auth.PeerOf(r).UID) {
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
	file, err := os.Open(a.layout.Log(wanted.Id.Value(), stream))
	if errors.Is(err, fs.ErrNotExist) {
		return &nodepb.LogData{}, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	left := max(0, info.Size()-wanted.Offset)
	data := make([]byte, min(left, rangeBytes))
	n, err := file.ReadAt(data, wanted.Offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return &nodepb.LogData{Data: data[:n], More: left > rangeBytes}, nil
}
