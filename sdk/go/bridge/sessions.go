package bridge

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/rest"
	cloudprovider "k8s.io/cloud-provider"

	"hawser/sdk/go/hawser"
)

const (
	// A new leader's first read may overtake the message that says it leads.
	leadershipLag = 100 * time.Millisecond
	// Well inside the 5 s that, by default, lie between a leader giving up and the next starting.
	windDownLimit = 2 * time.Second
	// Upstream's --min-resync-period.
	informerResync = 12 * time.Hour
)

// session is one provider object's time as the leader.
type session struct {
	term  context.Context
	ready chan struct{} // Closed once cloud is initialised, or the term is over.
	cloud cloudprovider.Interface
}

// sessions keeps upstream's order: a provider is made at the start, initialised when its host
// leads, and never used again after that term. Safe for concurrent use.
type sessions struct {
	create           func() (cloudprovider.Interface, error)
	cluster          *rest.Config // Nil without a kubeconfig.
	watchesCluster   bool
	exitAfterLeading bool
	exit             func(code int, why string)

	mu     sync.Mutex
	latest *session
	began  chan struct{} // Closed, and replaced, when a term begins.

	spareMu sync.Mutex
	spare   *spare
}

// spare is a provider that is not initialised. It answers reads until a term takes it.
type spare struct {
	cloud   cloudprovider.Interface
	readers sync.WaitGroup
}

func newSessions(first cloudprovider.Interface, create func() (cloudprovider.Interface, error), cluster *rest.Config, exitAfterLeading bool, exit func(int, string)) *sessions {
	_, watches := first.(cloudprovider.InformerUser)
	return &sessions{
		create:           create,
		cluster:          cluster,
		watchesCluster:   watches,
		exitAfterLeading: exitAfterLeading,
		exit:             exit,
		began:            make(chan struct{}),
		spare:            &spare{cloud: first},
	}
}

func (s *sessions) lead(term context.Context) {
	next := &session{term: term, ready: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = next
	close(s.began)
	s.began = make(chan struct{})
	if s.exitAfterLeading {
		context.AfterFunc(term, func() { s.exit(0, "the host no longer leads, and --exit-after-leading is set") })
	}
	go func() {
		defer close(next.ready)
		var err error
		if next.cloud, err = s.initialise(term); err != nil && term.Err() == nil {
			s.exit(1, err.Error())
		}
	}()
}

func (s *sessions) initialise(term context.Context) (cloudprovider.Interface, error) {
	taken, err := s.useSpare(func(*spare) { s.spare = nil })
	if err != nil {
		return nil, err
	}
	taken.readers.Wait()
	if err := term.Err(); err != nil {
		return nil, err
	}
	defer s.mustEndWith(term, "Initialize")()
	clients := clientBuilder{cluster: s.cluster, term: term}
	taken.cloud.Initialize(clients, term.Done())
	if user, ok := taken.cloud.(cloudprovider.InformerUser); ok {
		factory := informers.NewSharedInformerFactory(clients.ClientOrDie("shared-informers"), informerResync)
		user.SetInformers(factory)
		factory.Start(term.Done())
		factory.WaitForCacheSync(term.Done())
	}
	return taken.cloud, term.Err()
}

// useSpare makes a spare if there is none, and calls claim while no other caller can get at it.
func (s *sessions) useSpare(claim func(*spare)) (*spare, error) {
	s.spareMu.Lock()
	defer s.spareMu.Unlock()
	if s.spare == nil {
		cloud, err := s.create()
		if err != nil {
			return nil, err
		}
		s.spare = &spare{cloud: cloud}
	}
	found := s.spare
	claim(found)
	return found, nil
}

// mustEndWith exits if the term has been over for a while before `done` is called. Many providers
// drop their context, and would go on writing beside the next leader.
func (s *sessions) mustEndWith(term context.Context, what string) (done func()) {
	ended := make(chan struct{})
	stop := context.AfterFunc(term, func() {
		select {
		case <-ended:
		case <-time.After(windDownLimit):
			s.exit(1, fmt.Sprintf("the provider's %s goes on after the host stopped leading", what))
		}
	})
	return func() {
		stop()
		close(ended)
	}
}

// current returns the running session or nil, and a channel that tells when the next begins.
func (s *sessions) current() (*session, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil || s.latest.term.Err() != nil {
		return nil, s.began
	}
	return s.latest, s.began
}

func (s *session) await(ctx context.Context) error {
	select {
	case <-s.ready:
	case <-ctx.Done():
		return fmt.Errorf("the provider is still initialising, or filling its caches: %w", context.Cause(ctx))
	}
	if s.term.Err() == nil && s.cloud == nil {
		return errors.New("the provider could not be made")
	}
	return context.Cause(s.term)
}

// write gives work the leader's provider.
func (s *sessions) write(ctx context.Context, what string, work func(cloudprovider.Interface) error) error {
	running, _ := s.current()
	if running == nil {
		return errors.New("no leadership time is left")
	}
	if err := running.await(ctx); err != nil {
		return err
	}
	if err := hawser.CheckMayWrite(ctx); err != nil {
		return err
	}
	defer s.mustEndWith(running.term, what)()
	return translate(work(running.cloud))
}

// read gives work the leader's provider or, if the host does not lead, the spare.
func (s *sessions) read(ctx context.Context, work func(cloudprovider.Interface) error) error {
	if running, began := s.current(); running == nil {
		_, _ = hawser.OncePerCall(ctx, "leadership", func() (struct{}, error) {
			select {
			case <-began:
			case <-time.After(leadershipLag):
			}
			return struct{}{}, nil
		})
	}
	if running, _ := s.current(); running != nil {
		if err := running.await(ctx); err != nil {
			return err
		}
		return translate(work(running.cloud))
	}
	if s.watchesCluster {
		return errors.New("the provider watches the cluster, so it answers only while the host leads")
	}
	idle, err := s.useSpare(func(idle *spare) { idle.readers.Add(1) })
	if err != nil {
		return err
	}
	defer idle.readers.Done()
	return translate(work(idle.cloud))
}
