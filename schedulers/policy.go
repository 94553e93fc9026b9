package schedulers

import "github.com/heddle-rm/heddle/api"

// Policy is one reading of a queue file. It never changes: a reload makes a new one.
// The engine does all the accounting and placing; a policy only answers questions.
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
	// Queue is what was asked for. It is empty when the choice is the policy's.
	Queue string
}

// Entitlement is a queue's part of a partition at its present size.
type Entitlement struct {
	Spec           *QueueSpec
	Guarantee, Max Vector
	Weight         float64
}

// NoAppLimit is the value of a limit on applications that never binds.
const NoAppLimit = -1

// Plan is a queue tree, and the rules that span it.
type Plan struct {
	Root *QueueSpec
	// UserMaxApps bounds the applications that a user may run across all queues.
	UserMaxApps        map[string]int
	DefaultUserMaxApps int
	// MemoryOnly makes placement and limits ignore every other resource.
	MemoryOnly bool
	// Setting names what to edit to change a limit of the given queue or user.
	Setting func(limit api.ReasonCode, subject string) string
}

// NewPlan returns a plan with no limit on users.
func NewPlan(root *QueueSpec) *Plan {
	return &Plan{Root: root, UserMaxApps: map[string]int{}, DefaultUserMaxApps: NoAppLimit}
}

// QueueSpec is the settings of one queue.
type QueueSpec struct {
	// Path runs from the root, with dots: root.etl.nightly.
	Path     string
	Children []*QueueSpec
	// Parent marks a queue that holds queues, even while it has none.
	Parent bool
	// Order ranks the queue's children, or its apps.
	Order Order
	Claim Claim

	MaxRunningApps int
	// UserShare, when set, bounds what one user may hold of a leaf.
	UserShare *UserShare
	// An ACL also grants its right on every queue below.
	Submit, Administer ACL
}

// NewQueueSpec returns a queue with weight 1, no guarantee and no limits.
func NewQueueSpec(path string, order Order) *QueueSpec {
	return &QueueSpec{Path: path, Order: order, Claim: Claim{Weight: 1, Max: NoLimit}, MaxRunningApps: NoAppLimit}
}

// Claim is what a queue file gives a queue. Policy.Entitle decides what it means.
type Claim struct {
	Weight   float64
	Min, Max Amount
}

// UserShare divides a leaf among the users who are waiting in it.
type UserShare struct {
	// Floor is the fraction of the queue below which no user is held, however many wait.
	Floor float64
	// Ceiling is the multiple of the queue's guarantee at which a user is always held.
	Ceiling float64
}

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
