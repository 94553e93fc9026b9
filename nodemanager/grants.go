package nodemanager

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/hadoop"
	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
	"github.com/heddle-rm/heddle/api/nodepb"
)

const (
	// grantLifetime is how long a granted container waits to be started.
	grantLifetime = 10 * time.Minute
	// grantDelay is how much later than its master this node may hear of a grant.
	grantDelay = 10 * time.Second
)

type attemptKey struct{}

// rpcServer lets masters start the containers that they were granted here.
func (a *Agent) rpcServer() *hadoop.Server {
	return &hadoop.Server{
		Password: func(ctx context.Context, attempt string) ([]byte, error) {
			found := make(chan []byte, 1)
			if err := a.withGrant(ctx, func(grant *nodepb.Launch) bool { return attemptOf(grant) == attempt },
				func(_ *session, grant *nodepb.Launch) { found <- grant.NodePassword }); err != nil {
				return nil, err
			}
			return <-found, nil
		},
		Admit: func(ctx context.Context, peer hadoop.Peer) (context.Context, error) {
			return context.WithValue(ctx, attemptKey{}, peer.Identifier), nil
		},
		Protocols: map[string]map[string]hadoop.Method{
			"org.apache.hadoop.yarn.api.ContainerManagementProtocolPB": {"startContainers": hadoop.Handle(a.startContainers)},
		},
	}
}

func attemptOf(launch *nodepb.Launch) string {
	id := launch.Id.Value()
	return api.AttemptID{App: id.App, Number: id.Attempt}.String()
}

var errNoGrant = errors.New("this node holds no such container that is yet to be started")

// withGrant waits for a grant that matches, and uses it on the session's goroutine.
func (a *Agent) withGrant(ctx context.Context, matches func(*nodepb.Launch) bool, use func(*session, *nodepb.Launch)) error {
	ctx, cancel := context.WithTimeout(ctx, grantDelay)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		if s := a.current.Load(); s != nil && s.tryGrant(matches, use) {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return errNoGrant
		}
	}
}

func (s *session) tryGrant(matches func(*nodepb.Launch) bool, use func(*session, *nodepb.Launch)) bool {
	used := make(chan bool, 1)
	s.post(func() error {
		defer close(used)
		for _, t := range s.containers {
			if t.grant != nil && t.phase == preparing && matches(t.grant) {
				use(s, t.grant)
				used <- true
				break
			}
		}
		return nil
	})
	select {
	case found := <-used:
		return found
	case <-s.ctx.Done():
		return false
	}
}

// hold keeps a granted container until its master starts it.
func (s *session) hold(t *tracked, grant *nodepb.Launch) {
	t.grant = grant
	expiry := time.AfterFunc(grantLifetime, func() {
		s.post(func() error {
			s.kill(&nodepb.Kill{Id: grant.Id, Ending: nodepb.Ending_LOST, Message: "its application master never started it"})
			return nil
		})
	})
	t.cleanup = func() { expiry.Stop() }
}

// startContainers trusts a container's token only for its name: the connection has proved the attempt, and a grant is used once.
func (a *Agent) startContainers(ctx context.Context, request *pb.StartRequest) (*pb.StartResponse, error) {
	response := &pb.StartResponse{}
	for _, start := range request.Starts {
		name := string(start.Token.GetIdentifier())
		_, refusal := hadoop.Files(start.Context)
		encoded, err := proto.Marshal(start.Context)
		if err = errors.Join(refusal, err); err != nil {
			return nil, err
		}
		var id api.ContainerID
		matches := func(grant *nodepb.Launch) bool {
			return grant.Id.Value().String() == name && attemptOf(grant) == ctx.Value(attemptKey{})
		}
		if err := a.withGrant(ctx, matches, func(s *session, grant *nodepb.Launch) {
			id = grant.Id.Value()
			s.containers[id].cleanup()
			delete(s.containers, id)
			grant.Context, grant.NodePassword = encoded, nil
			s.launch(grant)
		}); err != nil {
			return nil, fmt.Errorf("%.100q: %w", name, err)
		}
		response.Succeeded = append(response.Succeeded, pb.NewContainerID(id))
	}
	return response, nil
}

// unfold fills a launch in from its Hadoop launch context.
func unfold(launch *nodepb.Launch) (err error) {
	var given pb.LaunchContext
	if err := proto.Unmarshal(launch.Context, &given); err != nil {
		return err
	} else if launch.Files, err = hadoop.Files(&given); err != nil {
		return err
	}
	launch.Argv, launch.Credentials = given.Command, given.Credentials
	for _, variable := range given.Environment {
		launch.Env = append(launch.Env, variable.GetName()+"="+variable.GetValue())
	}
	if launch.MasterPassword != nil {
		launch.Credentials, err = hadoop.AddToken(given.Credentials, &pb.Token{Kind: new(hadoop.MasterToken), Identifier: []byte(attemptOf(launch)), Password: launch.MasterPassword})
	}
	return err
}
