# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Usage: sh load.sh redis|nginx|python|make ROUNDS
# Does an amount of work that depends only on ROUNDS.
set -e
cd "$(dirname "$0")"
export LD_LIBRARY_PATH="$PWD" PATH="/usr/bin:$PATH"
rounds=$2

case $1 in
redis)
	./redis-server --port 0 --unixsocket redis.socket --save '' >/dev/null &
	until [ -S redis.socket ]; do sleep 0.1; done
	./redis-benchmark -s redis.socket -q -P 32 -r 5000 -n $((rounds * 2000)) -t set,zadd >/dev/null
	kill $!
	wait
	;;
nginx)
	seq 60000 >numbers.txt
	./nginx -p "$PWD" -c nginx.conf -e errors &
	until [ -s nginx.pid ]; do sleep 0.1; done
	for _ in $(seq "$rounds"); do
		/opt/busybox/wget -q --header 'Accept-Encoding: gzip' -O /dev/null \
			http://127.0.0.1:8088/numbers.txt
	done
	kill $!
	wait
	;;
python)
	python3 -c "
import json
for _ in range($rounds):
    json.loads(json.dumps(sorted(str(n * n) for n in range(10000))))"
	;;
make)
	make -s -f parts.mk PARTS="$(seq -s ' ' "$rounds")"
	;;
esac
