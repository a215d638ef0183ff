//go:build !linux

package hawser

import "time"

var started = time.Now()

// uptime may leave out the time that the machine is suspended.
func uptime() time.Duration { return time.Since(started) }
