# Finishes the system that bootstrap.sh unpacked, for machines that reach no registry.
FROM scratch
ADD rootfs.tar /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# The essential packages assume one another, so the first few go in by force and in order.
RUN export DEBIAN_FRONTEND=noninteractive \
    && : >/var/lib/dpkg/status \
    && printf '%s\n' force-unsafe-io 'path-exclude /usr/share/doc/*' 'path-include /usr/share/doc/*/copyright' \
        'path-exclude /usr/share/man/*' 'path-exclude /usr/share/locale/*' >/etc/dpkg/dpkg.cfg.d/slim \
    && for package in base-passwd mawk base-files dpkg libc6 perl-base debconf; do \
        dpkg --force-depends --install /debs/"$package"_*.deb || exit 1; \
    done \
    && dpkg --force-depends --skip-same-version --install /debs/*.deb \
    && rm -r /debs
CMD ["bash"]
