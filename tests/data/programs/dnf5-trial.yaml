conflict:
  code: 1
  text: |
    Updating and loading repositories:
     local                                  100% | 301.5 KiB/s |   3.6 KiB |  00m00s
    Repositories loaded.
    Failed to resolve the transaction:
    Problem: installed package rival-9.4-1.noarch conflicts with socat provided by socat-1-1.noarch from local
      - conflicting requests
      - problem with installed package
    You can try to add to command line:
      --skip-broken to skip uninstallable packages
    @@signatures
flipped:
  code: 1
  text: |
    Updating and loading repositories:
     site                                   100% |  54.4 KiB/s |   5.5 KiB |  00m00s
    >>> Downloading successful, but checksum doesn't match. Calculated: bf3ce3b22472fa2671e7c6e378369c9d3052cec71620fb6a7dbb57c2fa8d39d1(sha256)  Expected: 006668d10c13708d307ecafd9bc1f47b158637c105fa3f789f427a674dcef1e6(sha256)  - http://10.77.0.1:8180/flipped/repodata/006668d10c13708d307ecafd9bc1f47b158637c105fa3f789f427a674dcef1e6-primary.xml.gz
    >>> Downloading successful, but checksum doesn't match. Calculated: bf3ce3b22472fa2671e7c6e378369c9d3052cec71620fb6a7dbb57c2fa8d39d1(sha256)  Expected: 006668d10c13708d307ecafd9bc1f47b158637c105fa3f789f427a674dcef1e6(sha256)  - http://10.77.0.1:8180/flipped/repodata/006668d10c13708d307ecafd9bc1f47b158637c105fa3f789f427a674dcef1e6-primary.xml.gz
    >>> Downloading successful, but checksum doesn't match. Calculated: bf3ce3b22472fa2671e7c6e378369c9d3052cec71620fb6a7dbb57c2fa8d39d1(sha256)  Expected: 006668d10c13708d307ecafd9bc1f47b158637c105fa3f789f427a674dcef1e6(sha256)  - http://10.77.0.1:8180/flipped/repodata/006668d10c13708d307ecafd9bc1f47b158637c105fa3f789f427a674dcef1e6-primary.xml.gz
    >>> Downloading successful, but checksum doesn't match. Calculated: bf3ce3b22472fa2671e7c6e378369c9d3052cec71620fb6a7dbb57c2fa8d39d1(sha256)  Expected: 006668d10c13708d307ecafd9bc1f47b158637c105fa3f789f427a674dcef1e6(sha256)  - http://10.77.0.1:8180/flipped/repodata/006668d10c13708d307ecafd9bc1f47b158637c105fa3f789f427a674dcef1e6-primary.xml.gz
    >>> No more mirrors to try - All mirrors were already tried without success
    Failed to download metadata (baseurl: "http://10.77.0.1:8180/flipped") for repository "site": Cannot download, all mirrors were already tried without success
    @@signatures
hollow:
  code: 1
  text: |
    Updating and loading repositories:
     site                                   100% | 144.5 KiB/s |   3.6 KiB |  00m00s
    Repositories loaded.
    Package          Arch   Version Repository      Size
    Installing:
     conntrack-tools noarch 0:1-1   site         0.0   B
     socat           noarch 0:1-1   site         0.0   B

    Transaction Summary:
     Installing:         2 packages

    Total size of inbound packages is 11 KiB. Need to download 11 KiB.
    After this operation, 0 B extra will be used (install 0 B, remove 0 B).
    The operation will only download packages for the transaction.
    [1/2] conntrack-tools-0:1-1.noarch      100% |   1.8 MiB/s |   5.4 KiB |  00m00s
    [2/2] socat-0:1-1.noarch                100% |  36.3 KiB/s | 335.0   B |  00m00s
    >>> Status code: 404 for http://10.77.0.1:8180/hollow/noarch/socat-1-1.noarch.rpm (IP: 10.77.0.1) - http://10.77.0.1:8180/hollow/noarch/socat-1-1.noarch.rpm
    >>> Status code: 404 for http://10.77.0.1:8180/hollow/noarch/socat-1-1.noarch.rpm (IP: 10.77.0.1) - http://10.77.0.1:8180/hollow/noarch/socat-1-1.noarch.rpm
    >>> Status code: 404 for http://10.77.0.1:8180/hollow/noarch/socat-1-1.noarch.rpm (IP: 10.77.0.1) - http://10.77.0.1:8180/hollow/noarch/socat-1-1.noarch.rpm
    >>> Status code: 404 for http://10.77.0.1:8180/hollow/noarch/socat-1-1.noarch.rpm (IP: 10.77.0.1) - http://10.77.0.1:8180/hollow/noarch/socat-1-1.noarch.rpm
    >>> No more mirrors to try - All mirrors were already tried without success
    --------------------------------------------------------------------------------
    [2/2] Total                             100% | 520.2 KiB/s |   5.7 KiB |  00m00s
    Failed to download packages
     Librepo error: Cannot download noarch/socat-1-1.noarch.rpm: All mirrors were tried
    @@signatures
    conntrack-tools noarch (none) (none) (none) (none)
modular:
  code: 1
  text: |
    Updating and loading repositories:
     site                                   100% | 256.0 KiB/s |   4.9 KiB |  00m00s
    Repositories loaded.
    Failed to resolve the transaction:
    Argument 'socat' matches only excluded packages.
    @@signatures
needy:
  code: 1
  text: |
    Updating and loading repositories:
     site                                   100% | 181.6 KiB/s |   3.6 KiB |  00m00s
    Repositories loaded.
    Failed to resolve the transaction:
    Problem: conflicting requests
      - nothing provides libgone needed by socat-1-1.noarch from site
    You can try to add to command line:
      --skip-broken to skip uninstallable packages
    @@signatures
partial:
  code: 1
  text: |
    Updating and loading repositories:
     site                                   100% | 117.3 KiB/s |   3.5 KiB |  00m00s
    Repositories loaded.
    Failed to resolve the transaction:
    No match for argument: conntrack-tools
    You can try to add to command line:
      --skip-unavailable to skip unavailable packages
    @@signatures
signed:
  text: |
    Updating and loading repositories:
     site                                   100% |  97.6 KiB/s |   3.6 KiB |  00m00s
    Repositories loaded.
    Package          Arch   Version Repository      Size
    Installing:
     conntrack-tools noarch 0:1-1   site         0.0   B
     socat           noarch 0:1-1   site         0.0   B

    Transaction Summary:
     Installing:         2 packages

    Total size of inbound packages is 11 KiB. Need to download 11 KiB.
    After this operation, 0 B extra will be used (install 0 B, remove 0 B).
    The operation will only download packages for the transaction.
    [1/2] socat-0:1-1.noarch                100% | 536.4 KiB/s |   5.4 KiB |  00m00s
    [2/2] conntrack-tools-0:1-1.noarch      100% | 539.6 KiB/s |   5.4 KiB |  00m00s
    --------------------------------------------------------------------------------
    [2/2] Total                             100% | 566.3 KiB/s |  10.8 KiB |  00m00s
    Complete!
    @@signatures
    conntrack-tools noarch RSA/SHA512, Fri Dec 25 15:18:25 2026, Key ID 484f34129873164f (none) (none) (none)
    socat noarch RSA/SHA512, Fri Dec 25 15:18:25 2026, Key ID 484f34129873164f (none) (none) (none)
