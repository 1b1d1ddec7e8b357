# The sandbox's tests run these inside it, and it enters its network and sets limits with util-linux.
debian_install curl git python3-pip util-linux
