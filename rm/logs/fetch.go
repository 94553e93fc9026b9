package logs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// fetch reads on in streams of one node. A node's fault goes to the sink; the error is the sink's own.
func (r *Reader) fetch(ctx context.Context, streams []*stream) (news bool, err error) {
	for len(streams) > 0 {
		asked := streams[:min(len(streams), nodepb.MaxLogRanges)]
		answers, fault := r.ask(ctx, asked)
		if ctx.Err() != nil {
			return news, ctx.Err()
		}
		if fault != nil {
			return news, r.giveUp(streams, fault)
		}
		for i, answer := range answers {
			news = news || len(answer.Data) > 0
			if err := r.deliver(asked[i], answer); err != nil {
				return news, err
			}
		}
		streams = streams[len(answers):]
	}
	return news, nil
}

func (r *Reader) deliver(s *stream, answer *nodepb.LogData) error {
	chunk := s.chunk()
	chunk.Data = answer.Data
	s.offset, s.more = s.offset+int64(len(answer.Data)), answer.More
	chunk.Last = s.run.State != storepb.Run_RUNNING && !s.more
	if size, known := s.size(); chunk.Last && known && s.offset < size {
		chunk.Problem = fmt.Sprintf("node %s no longer has the rest of it", s.run.Node)
	}
	if len(chunk.Data) == 0 && !chunk.Last {
		return nil
	}
	return r.send(s, chunk)
}

// giveUp ends the streams of a node that cannot be asked. A follower keeps those
// whose runs go on, since their node may be back.
func (r *Reader) giveUp(streams []*stream, fault error) error {
	for _, s := range streams {
		if s.more = false; r.filter.Follow && s.run.State == storepb.Run_RUNNING {
			continue
		}
		chunk := s.chunk()
		chunk.Last, chunk.Problem = true, fmt.Sprintf("node %s cannot be reached: %v", s.run.Node, fault)
		if err := r.send(s, chunk); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) chunk() api.LogChunk {
	return api.LogChunk{Task: int(s.run.Task), Try: int(s.run.Try), Stream: s.name, Offset: s.offset}
}

func (r *Reader) send(s *stream, chunk api.LogChunk) error {
	if chunk.Last {
		s.closed = true
		r.keepOpen(s.run.Container, slices.Clone(r.open[s.run.Container]))
	}
	return r.sink.Write(chunk)
}

// ask returns at least one answer, or an error.
func (r *Reader) ask(ctx context.Context, streams []*stream) (answers []*nodepb.LogData, err error) {
	node := streams[0].run.Node
	if r.addresses[node] == "" {
		if r.addresses[node], err = r.manager.NodeAddress(ctx, node); err != nil || r.addresses[node] == "" {
			return nil, errors.Join(errors.New("it has left the cluster"), err)
		}
	}
	request := &nodepb.LogRequest{}
	for _, s := range streams {
		request.Ranges = append(request.Ranges, &nodepb.LogRange{
			Id: nodepb.NewContainerID(s.run.ContainerID(r.app.Cluster)), Stderr: s.name == api.Stderr, Offset: s.offset})
	}
	reply, err := r.exchange(ctx, r.addresses[node], request)
	if err == nil && (len(reply.Data) == 0 || len(reply.Data) > len(streams)) {
		err = fmt.Errorf("it answered %d of %d questions", len(reply.Data), len(streams))
	}
	if err != nil {
		delete(r.addresses, node)
	}
	return reply.GetData(), err
}

func (r *Reader) exchange(ctx context.Context, address string, request *nodepb.LogRequest) (*nodepb.LogReply, error) {
	body, err := proto.Marshal(request)
	if err != nil {
		return nil, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+nodepb.LogPath, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := r.nodes.Do(post)
	if err != nil {
		return nil, errors.Unwrap(err) // without the method and URL
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, nodepb.MaxMessageBytes)); err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, bytes.TrimSpace(body))
	}
	reply := &nodepb.LogReply{}
	return reply, proto.Unmarshal(body, reply)
}
