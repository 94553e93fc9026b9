package schedulers

import "slices"

// crowd is the users of one leaf in one partition.
type crowd struct {
	rule  *UserShare
	users map[string]*branch
	apps  int
	// weight sums that of all users. waiting sums that of those with pending asks, and waitingUse is what they hold.
	weight, waiting float64
	waitingUse      Vector
	// held lists the users who want more and are at their limit.
	held []*branch
}

// tenant is one user's standing in a crowd.
type tenant struct {
	apps   []*branch
	weight float64
	// waiting and counted are what the crowd's sums include for this user.
	waiting bool
	counted Vector
	held    bool
}

// enter puts an app's branch under its user in the leaf.
func (leaf *branch) enter(app *branch, user string) {
	u := leaf.crowd.users[user]
	if u == nil {
		u = &branch{kind: userBranch, parent: leaf, partition: leaf.partition, tenant: &tenant{}}
		if u.tenant.weight = 1; leaf.crowd.rule != nil {
			u.tenant.weight = leaf.crowd.rule.weight(user)
		}
		leaf.crowd.users[user], leaf.crowd.weight = u, leaf.crowd.weight+u.tenant.weight
	}
	leaf.crowd.apps++
	u.tenant.apps = append(u.tenant.apps, app)
	app.parent, app.order = u, leaf.queue.Spec.Order
	app.refresh()
	u.earmark(app.held, app.doomed)
	u.charge(app.Used, app.Pending)
}

// exit undoes enter.
func (app *branch) exit(user string) {
	u := app.parent
	u.children.drop(&app.seat)
	app.parent = nil
	u.earmark(app.held.negated(), app.doomed.negated())
	u.charge(app.Used.negated(), app.Pending.negated())
	u.parent.crowd.apps--
	i := slices.Index(u.tenant.apps, app)
	if u.tenant.apps = slices.Delete(u.tenant.apps, i, i+1); len(u.tenant.apps) == 0 {
		delete(u.parent.crowd.users, user)
		u.parent.crowd.weight -= u.tenant.weight
	}
}

// refreshUser seats a user as a group that ranks as their first app does. So
// apps are ordered across the whole leaf, yet one step holds back all of a user's.
func (u *branch) refreshUser() {
	leaf := u.parent
	if leaf.crowd.rule != nil {
		leaf.crowd.recount(u)
		leaf.crowd.hold(u, !u.children.empty() && u.atLimit())
	}
	if u.children.empty() || u.tenant.held {
		leaf.children.drop(&u.seat)
		return
	}
	first, least := u.children.top()
	leaf.children.put(member[*branch]{item: u, seat: &u.seat, group: &u.children}, first, least)
}

func (c *crowd) recount(u *branch) {
	t := u.tenant
	if t.waiting {
		c.waiting, c.waitingUse = c.waiting-t.weight, c.waitingUse.Sub(t.counted)
	}
	if t.waiting, t.counted = u.Pending.MemoryMB > 0, u.Used; t.waiting {
		c.waiting, c.waitingUse = c.waiting+t.weight, c.waitingUse.Add(t.counted)
	}
}

func (c *crowd) hold(u *branch, held bool) {
	if held == u.tenant.held {
		return
	}
	if u.tenant.held = held; held {
		c.held = append(c.held, u)
	} else {
		i := slices.Index(c.held, u)
		c.held = slices.Delete(c.held, i, i+1)
	}
}

// reconsider frees the users whose limit has risen with what others hold.
// Each held user has at least the floor, so there are few.
func (c *crowd) reconsider() {
	if len(c.held) == 0 || c.rule.Floor >= 1 {
		return
	}
	for _, u := range slices.Backward(c.held) { // backwards, since a freed user leaves the list
		u.refreshUser()
	}
}

// userLimit is the fraction of the partition at which a user is held: an equal
// part among those who wait, but no less than the floor and no more than the ceiling.
func (u *branch) userLimit() float64 {
	leaf, p := u.parent, u.partition
	c, step := leaf.crowd, u.step()
	// A queue with next to no guarantee counts as having one container.
	guarantee := max(p.Fraction(leaf.Guarantee), step)
	equalPart := (p.Fraction(c.waitingUse) + step) / max(c.waiting, u.tenant.weight, 1e-9)
	floor := c.rule.Floor * max(guarantee, p.Fraction(leaf.Used)+step)
	return min(max(equalPart, floor), c.rule.Ceiling*guarantee) * u.tenant.weight
}

// step is the fraction of the partition that the user's smallest ask takes.
func (u *branch) step() float64 {
	if u.children.empty() {
		return 0
	}
	_, least := u.children.top()
	return u.partition.Fraction(least)
}

// gangFitsUser holds a gang to the ceiling alone, since it cannot grow a container at a time.
func (a *Ask) gangFitsUser() bool {
	u, p := a.branch.parent, a.branch.partition
	rule := u.parent.crowd.rule
	return rule == nil || a.count == 1 ||
		p.Fraction(u.staying().Add(a.Size.Times(a.count-1))) < rule.Ceiling*max(p.Fraction(u.parent.Guarantee), p.Fraction(a.Size))*u.tenant.weight
}

// partOf is the fraction of the partition that is due to a user, of what their whole leaf holds.
func (u *branch) partOf(held Vector) float64 {
	c := u.parent.crowd
	if c.rule == nil {
		return 1
	}
	return max(c.rule.Floor, 1/max(c.weight, 1e-9))*u.tenant.weight*u.partition.Fraction(held) - roundingNoise
}

const roundingNoise = 1e-12

// atLimit lets a user below the limit take one more container, even one that passes it.
func (u *branch) atLimit() bool {
	used := u.partition.Fraction(u.Used)
	return used > 0 && used >= u.userLimit()-roundingNoise
}

// refreshMembers follows a change in the leaf's guarantee or, if resized, in the
// partition's size, which ranks depend on. The order of the visits decides nothing.
func (leaf *branch) refreshMembers(resized bool) {
	for _, u := range leaf.crowd.users {
		if resized {
			for _, app := range u.tenant.apps {
				app.refresh()
			}
		}
		u.refresh()
	}
}
