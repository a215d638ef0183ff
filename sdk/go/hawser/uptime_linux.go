package hawser

import (
	"time"

	"golang.org/x/sys/unix"
)

// uptime counts the time that the machine is suspended, as the Lease's other candidates do. Go's
// own clock does not.
func uptime() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &now); err != nil {
		panic(err) // Every kernel that Go runs on has this clock.
	}
	return time.Duration(now.Nano())
}
