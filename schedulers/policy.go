package schedulers

import (
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
)

// Policy is one reading of a queue file. It never changes: a reload makes a new one.
// The engine does all the accounting, placing and preempting; a policy only answers questions.
type Policy interface {
	// Plan is the declared queue tree.
	Plan() *Plan
	// Place returns the full path of the leaf that an application belongs in.
	Place(applicant Applicant) (string, error)
	// Grow describes a queue to be made on demand under parent, or returns nil to refuse.
	Grow(parent *QueueSpec, name string, leaf bool) *QueueSpec
	// Entitle fills in what each of a parent's children is entitled to in a partition.
	// The root is guaranteed the whole partition. The parent's Max is what it can
	// really reach, so it is never more than the partition.
	Entitle(p *Partition, parent Entitlement, children []Entitlement)
}

// Applicant is what placement may know about a submission.
type Applicant struct {
	User string
	// Groups lists the primary group first.
	Groups []string
	// Name is the application's.
	Name string
	// Queue is what was asked for. It is empty when the choice is the policy's.
	Queue string
}

// Entitlement is a queue's part of a partition at its present size.
type Entitlement struct {
	Spec           *QueueSpec
	Guarantee, Max Vector
	Weight         float64
}

// NoAppLimit is the value of a limit on a count that never binds.
const NoAppLimit = -1

// Plan is a queue tree, and the rules that span it.
type Plan struct {
	Root *QueueSpec
	// UserMaxApps bounds the applications that a user may run across all queues.
	UserMaxApps        map[string]int
	DefaultUserMaxApps int
	// MemoryOnly makes placement and limits ignore cores.
	MemoryOnly bool
	// SharesFollowDemand keeps a queue's share down to what it wants, and gives the rest to others.
	SharesFollowDemand bool
	// Placement spells out the rules of Place, so that a reload can say that they changed.
	Placement string
	// Setting names what to edit to change a limit of the given queue or user.
	Setting func(limit api.ReasonCode, subject string) string
}

// NewPlan returns a plan with no limit on users.
func NewPlan(root *QueueSpec) *Plan {
	return &Plan{Root: root, UserMaxApps: map[string]int{}, DefaultUserMaxApps: NoAppLimit}
}

// QueueSpec is the settings of one queue. Only ACLs and Stopped reach the queues
// below by themselves; whatever else a file lets them inherit, the policy copies down.
type QueueSpec struct {
	// Path runs from the root, with dots: root.etl.nightly.
	Path     string
	Children []*QueueSpec
	// Parent marks a queue that holds queues, even while it has none.
	Parent bool
	// MaxChildren bounds the queues under a parent that grows them on demand.
	MaxChildren int
	// Stopped refuses new applications, and lets the others finish.
	Stopped            bool
	Submit, Administer ACL

	// Order ranks the queue's children, or its apps. Priority is the queue's own, for its parent's Order.
	Order    Order
	Priority api.Priority
	Claim    Claim
	Labels   Labels

	// MaxRunningApps makes further applications wait.
	MaxRunningApps int

	// The rest applies to a leaf. MaxApps and MaxUserApps refuse further applications.
	MaxApps, MaxUserApps int
	// MaxContainer bounds one container. Zero amounts do not bind.
	MaxContainer    Vector
	DefaultPriority api.Priority
	// Lifetime is the time from submission after which an application is killed. Zero is for ever.
	Lifetime   time.Duration
	UserShare  *UserShare
	Masters    *MasterShare
	Preemption Preemption
}

// NewQueueSpec returns a queue with weight 1, no guarantee, no limits and no preemption.
func NewQueueSpec(path string, order Order) *QueueSpec {
	return &QueueSpec{
		Path: path, Order: order, Claim: Claim{Weight: 1, Max: NoLimit}, Labels: Labels{All: true},
		MaxChildren: NoAppLimit, MaxRunningApps: NoAppLimit, MaxApps: NoAppLimit, MaxUserApps: NoAppLimit,
		Preemption: Preemption{GuaranteeAfter: Never, ShareAfter: Never, AppAfter: Never, Threshold: 1},
	}
}

// Claim is what a queue file gives a queue. Policy.Entitle decides what it means.
type Claim struct {
	Weight   float64
	Min, Max Amount
}

// Labels says which labelled nodes a queue may use. Any queue may use those without a label.
type Labels struct {
	All   bool
	Names []string
	// Default is the label of an ask that names none.
	Default string
	// Claims holds what the file gives the queue of each label's nodes.
	Claims map[string]Claim
}

// Allows reports whether the queue may use the label's nodes.
func (l *Labels) Allows(label string) bool {
	return label == "" || l.All || slices.Contains(l.Names, label)
}

// UserShare divides a leaf among the users who are waiting in it.
type UserShare struct {
	// Floor is the fraction of the queue below which no user is held, however many wait.
	Floor float64
	// Ceiling is the multiple of the queue's guarantee at which a user is always held.
	Ceiling float64
	// Weights multiplies both for some users.
	Weights map[string]float64
}

// NoCeiling is a Ceiling that never binds.
const NoCeiling = 1e12

func (s *UserShare) weight(user string) float64 {
	if weight, own := s.Weights[user]; own {
		return weight
	}
	return 1
}

// MasterShare bounds what application masters may hold of a leaf. One is always admitted.
type MasterShare struct {
	Fraction float64
	// OfMaximum takes the fraction of the most that the queue can reach, and not of its share.
	OfMaximum bool
}

// Never is a timeout that does not run out.
const Never = time.Duration(-1)

// Preemption says when a leaf is starved, and whether it gives way to others.
type Preemption struct {
	// GuaranteeAfter is how long the queue may be below its guarantee,
	// and ShareAfter how long below Threshold times its share.
	GuaranteeAfter, ShareAfter time.Duration
	Threshold                  float64
	// AppAfter is how long an app may wait before it takes from others in the leaf. In ByArrival
	// order those are apps of lower priority and users over their limit; in any other,
	// apps that hold more than an equal part.
	AppAfter time.Duration
	// Protected containers are never taken.
	Protected bool
}

func (p Preemption) enabled() bool { return max(p.GuaranteeAfter, p.ShareAfter, p.AppAfter) != Never }

// IsLeaf reports whether the queue takes applications.
func (q *QueueSpec) IsLeaf() bool { return !q.Parent && len(q.Children) == 0 }

// Walk visits q and all below it, each parent before its children.
func (q *QueueSpec) Walk(visit func(*QueueSpec)) {
	visit(q)
	for _, child := range q.Children {
		child.Walk(visit)
	}
}

// Index maps the path of q and of all below it to the queue.
func (q *QueueSpec) Index() map[string]*QueueSpec {
	index := map[string]*QueueSpec{}
	q.Walk(func(spec *QueueSpec) { index[spec.Path] = spec })
	return index
}
